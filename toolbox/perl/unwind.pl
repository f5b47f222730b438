# Gives WebAssembly assembly a way to leave many functions at once, which longjmp needs. It is a filter.
#
# After each call, a function returns at once if the global `unwinding` is set. clang's -enable-emscripten-sjlj
# has a function that uses setjmp make its calls through invoke_*. Those are defined here, and end the unwinding.
#
# The argument is a file of the functions that never jump, one on each line.
use v5.36;

open my $list, '<', shift or die "no list of functions: $!";
my %never_jumps = map { chomp; $_ => 1 } <$list>;

# The function's body becomes a block, so that one branch leaves it from anywhere.
sub guarded ($body, $result) {
    my $depth = 0;
    my $guarded = "\tblock\n";
    for my $line (split /^/, $body) {
        $guarded .= $line;
        $depth++ if $line =~ /^\t(block|loop|if)\s/;
        $depth-- if $line =~ /^\tend_(block|loop|if)\s/;
        my $may_jump = $line =~ /^\tcall_indirect\s/ || $line =~ /^\tcall\s+(\S+)/ && !$never_jumps{$1};
        $guarded .= "\tglobal.get unwinding\n\tbr_if $depth\n" if $may_jump;
    }
    my $zero = $result =~ /^f/ ? "0.0" : "0";
    my $unused_result = $result ? "\t$result.const $zero\n" : '';
    return "$guarded\treturn\n\tend_block\n$unused_result";
}

# The first parameter is the function to call with the others. Those that a jump has left have not put the stack pointer back.
sub invoker ($name, $parameters, $result) {
    my (undef, @passed) = split /, /, $parameters;
    my $stack = @passed + 1;
    my $arguments = join '', map { "\tlocal.get $_\n" } 1 .. @passed;
    my $type = '(' . join(', ', @passed) . ") -> ($result)";
    return <<~"END";
        \t.section .text.$name,"",@
        \t.type $name,\@function
        $name:
        \t.functype $name ($parameters) -> ($result)
        \t.local i32
        \tglobal.get __stack_pointer
        \tlocal.set $stack
        $arguments\tlocal.get 0
        \tcall_indirect __indirect_function_table, $type
        \tlocal.get $stack
        \tglobal.set __stack_pointer
        \ti32.const 0
        \tglobal.set unwinding
        \tend_function
        END
}

my $text = do { local $/; <STDIN> };
$text =~ s/^\t\.import_(module|name)\s.*\n//mg;    # what clang expects of the host is in jump.c
$text =~ s{
    ^ (?<head> [\w.\$]+ : [^\n]* \n \t\.functype [^\n]* -> \s \( (?<result> \w* ) \) \n (?: \t\.local \s [^\n]* \n )? )
    (?<body> .*? ) (?= ^\tend_function )
}{ my %part = %+; $part{head} . guarded($part{body}, $part{result}) }gmsex;

print "\t.globaltype unwinding, i32\n\t.globaltype __stack_pointer, i32\n\t.tabletype __indirect_function_table, funcref\n", $text;
print invoker($1, $2, $3) while $text =~ /^\t\.functype\s+(invoke_[vijfd]+) \((.*?)\) -> \((\w*)\)$/mg;
