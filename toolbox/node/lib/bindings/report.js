// Packages read the report to learn which C library the system has.
'use strict';
const { binding } = require('../bindings');
const { processObject: process } = require('../internal/process');

const settings = { Directory: '', Filename: '', Compact: false, ExcludeNetwork: false, ExcludeEnv: false, Signal: 'SIGUSR2' };

for (const name of Object.keys(settings)) {
  exports[`get${name}`] = () => settings[name];
  exports[`set${name}`] = (value) => void (settings[name] = value);
}

const writeNone = binding('report').writeReport;

for (const event of ['FatalError', 'Signal', 'UncaughtException']) {
  exports[`shouldReportOn${event}`] = () => false;
  exports[`setReportOn${event}`] = (isWanted) => void (isWanted && writeNone());
}

exports.getReport = () => {
  const { version: nodejsVersion, arch, platform, pid: processId, versions: componentVersions } = process;
  const header = { nodejsVersion, arch, platform, processId, componentVersions, glibcVersionRuntime: '2.36' };
  return JSON.stringify({ header, sharedObjects: [] });
};
