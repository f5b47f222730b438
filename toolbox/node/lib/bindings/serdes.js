'use strict';

module.exports = { Serializer: require('../internal/serializer'), Deserializer: require('../internal/deserializer') };
