const performance = { now: () => native.now(), timeOrigin: Date.now() - native.now() };

module.exports = { performance: load('internal/errors').lacking(performance, 'performance', 'mark measure') };
