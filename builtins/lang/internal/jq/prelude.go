package jq

// prelude has the builtins that are written in jq, one to a line. A call is compiled as the body
// with the arguments put in, so none may call itself. Names that start with _ are not listed.
const prelude = `
def map(f): [.[] | f];
def map_values(f): .[] |= f;
def select(f): if f then . else empty end;
def error(message): message | error;
def halt_error: halt_error(5);
def debug(messages): (messages | debug | empty), .;
def values: select(. != null);
def nulls: select(. == null);
def booleans: select(type == "boolean");
def numbers: select(type == "number");
def strings: select(type == "string");
def arrays: select(type == "array");
def objects: select(type == "object");
def iterables: select(. >= []);
def scalars: select(. < []);
def finites: select(isfinite);
def normals: select(isnormal);
def isfinite: type == "number" and (isinfinite | not);
def abs: if . < 0 then -. else . end;
def recurse: recurse(.[]?);
def recurse(f): def down: ., (f | down); down;
def recurse(f; test): recurse(f | select(test));
def repeat(f): def again: f, again; again;
def while(test; next): def go: if test then ., (next | go) else empty end; go;
def until(test; next): def go: if test then . else next | go end; go;
def walk(f): def visit: if type == "array" then map(visit) elif type == "object" then map_values(visit) end | f; visit;
def range(end_): range(0; end_);
def first: .[0];
def last: .[-1];
def nth(n): .[n];
def last(f): reduce f as $item (null; $item);
def nth($n; f): if $n < 0 then error("nth doesn't support negative indices") else first(foreach f as $item ($n + 1; . - 1; select(. <= 0) | $item)) end;
def limit($n; f): if $n < 0 then f elif $n == 0 then empty else label $full | foreach f as $item ($n; . - 1; $item, (select(. <= 0) | break $full)) end;
def isempty(f): first((f | false), true);
def any(items; test): first((items | select(test) | true), false);
def all(items; test): first((items | select(test | not) | false), true);
def any(test): any(.[]; test);
def all(test): all(.[]; test);
def any: any(.);
def all: all(.);
def IN(candidates): any(candidates == .; .);
def IN(items; candidates): any(items == candidates; .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def JOIN($index; key): [JOIN($index; .[]; key)];
def JOIN($index; rows; key): rows | [., $index[key]];
def JOIN($index; rows; key; join): JOIN($index; rows; key) | join;
def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def del(f): delpaths([path(f)]);
def paths: path(..) | select(. != []);
def paths(test): path(.. | select(test)) | select(. != []);
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
def with_entries(f): to_entries | map(f) | from_entries;
def sort_by(f): _sort_by(map([f]));
def group_by(f): _group_by(map([f]));
def min_by(f): _min_by(map([f]));
def max_by(f): _max_by(map([f]));
def unique_by(f): group_by(f) | map(first);
def unique: unique_by(.);
def flatten: flatten(infinite);
def reverse: [.[range(length - 1; -1; -1)]];
def transpose: [range(map(length) | max // 0) as $column | map(.[$column])];
def combinations: def from($i): if $i == length then [] else .[$i][] as $item | [$item] + from($i + 1) end; from(0);
def combinations(n): [range(n) as $_ | .] | combinations;
def index(part): indices(part)[0];
def rindex(part): indices(part)[-1];
def tostream: def events($at): if (iterables | length > 0) // false then keys_unsorted as $keys | ($keys[] as $key | .[$key] | events($at + [$key])), [$at + $keys[-1:]] else [$at, .] end; events([]);
def fromstream(events): foreach events as $e ([null, false]; if .[1] then [null, false] end | if $e | length == 2 then setpath([0] + $e[0]; $e[1]) | .[1] = ($e[0] == []) else .[1] = ($e[0] | length == 1) end; select(.[1])[0]);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];
def _spec: if type == "string" then [., null] elif type == "array" and length > 0 then . else error(type + " not a string or array") end;
def test(re): (re | _spec) as $spec | test($spec[0]; $spec[1]);
def match(re): (re | _spec) as $spec | match($spec[0]; $spec[1]);
def capture(re): (re | _spec) as $spec | capture($spec[0]; $spec[1]);
def match(re; flags): _matches(re; flags)[];
def capture(re; flags): _captures(re; flags)[];
def scan(re): scan(re; null);
def scan(re; flags): match(re; "g" + flags) | if .captures == [] then .string else .captures | map(.string) end;
def split(re; flags): _gaps(re; "g" + flags);
def splits(re): splits(re; null);
def splits(re; flags): split(re; flags)[];
def sub(re; text): sub(re; text; "");
def gsub(re; text): sub(re; text; "g");
def gsub(re; text; flags): sub(re; text; flags + "g");
def sub($re; text; $flags): _interleave(_gaps($re; $flags); _captures($re; $flags) | map([text]))[] // .;
def todate: strftime("%Y-%m-%dT%H:%M:%SZ");
def todateiso8601: todate;
def fromdate: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def fromdateiso8601: fromdate;
def env: $ENV;
`

// nativeNames lists the builtins that are written in Go, for the builtin "builtins".
const nativeNames = `empty/0 not/0 error/0 path/1 getpath/1 setpath/2 delpaths/1 first/1 range/2 range/3 input/0 inputs/0 debug/0 stderr/0
halt/0 halt_error/1 input_filename/0 input_line_number/0 builtins/0 modulemeta/0 get_search_list/0 get_prog_origin/0 get_jq_origin/0
type/0 length/0 keys/0 keys_unsorted/0 has/1 contains/1 add/0 sort/0 min/0 max/0 flatten/1 indices/1 bsearch/1 to_entries/0 from_entries/0
tostring/0 tojson/0 fromjson/0 tonumber/0 utf8bytelength/0 explode/0 implode/0 ascii_downcase/0 ascii_upcase/0 startswith/1 endswith/1
ltrimstr/1 rtrimstr/1 split/1 join/1 format/1 test/2 now/0 gmtime/0 localtime/0 mktime/0 strftime/1 strflocaltime/1 strptime/1
nan/0 infinite/0 isnan/0 isinfinite/0 isnormal/0 frexp/0 modf/0 lgamma_r/0 fma/3 acos/0 acosh/0 asin/0 asinh/0 atan/0 atanh/0 cbrt/0 ceil/0
cos/0 cosh/0 erf/0 erfc/0 exp/0 exp10/0 exp2/0 expm1/0 fabs/0 floor/0 gamma/0 j0/0 j1/0 lgamma/0 log/0 log10/0 log1p/0 log2/0 logb/0
nearbyint/0 pow10/0 rint/0 round/0 significand/0 sin/0 sinh/0 sqrt/0 tan/0 tanh/0 tgamma/0 trunc/0 y0/0 y1/0 atan2/2 copysign/2 drem/2
fdim/2 fmax/2 fmin/2 fmod/2 hypot/2 jn/2 yn/2 ldexp/2 nextafter/2 nexttoward/2 pow/2 remainder/2 scalb/2 scalbln/2`
