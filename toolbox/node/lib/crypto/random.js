// Random bytes, which come from the system, and primes.
'use strict';
const { c } = require('native');
const { check, coded } = require('../internal/errors');
const { bytesOf } = require('../internal/memory');
const { jobClass } = require('./jobs');
const { made, newNumber, numberBytes, scoped, succeed, takeError } = require('./openssl');

function fillRandomly(bytes) {
  for (let done = 0; done < bytes.length;) done += check(c.getrandom(bytes.subarray(done), bytes.length - done, 0), 'getrandom');
  return bytes;
}

const RandomBytesJob = jobClass('RANDOMBYTESREQUEST', (buffer, offset, size) => () => {
  fillRandomly(bytesOf(buffer).subarray(offset, offset + size));
});

const toBigInt = (data) => bytesOf(data).reduce((number, byte) => (number << 8n) + BigInt(byte), 0n);

const RandomPrimeJob = jobClass('RANDOMPRIMEREQUEST', (bits, isSafe, add, rem) => {
  // OpenSSL would search for ever.
  if (add && toBigInt(add) >> BigInt(bits) > 0n) throw coded('ERR_OUT_OF_RANGE', 'invalid options.add', RangeError);
  if (add && rem && toBigInt(add) <= toBigInt(rem)) throw coded('ERR_OUT_OF_RANGE', 'invalid options.rem', RangeError);
  return () => scoped((keep) => {
    const prime = keep(made(c.BN_new()), c.BN_clear_free);
    const [step, remainder] = [add, rem].map((data) => data && keep(newNumber(data), c.BN_clear_free));
    succeed(c.BN_generate_prime_ex(prime, bits, isSafe, step, remainder, null));
    return numberBytes(prime).buffer;
  });
});

const CheckPrimeJob = jobClass('CHECKPRIMEREQUEST', (candidate) => () => scoped((keep) => {
  const verdict = c.BN_check_prime(keep(newNumber(candidate), c.BN_clear_free), null, null);
  if (verdict < 0) throw takeError();
  return verdict === 1;
}));

module.exports = { CheckPrimeJob, RandomBytesJob, RandomPrimeJob, fillRandomly };
