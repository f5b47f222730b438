package quote

import "testing"

func TestForms(t *testing.T) {
	for _, c := range []struct {
		form     func(string) string
		in, want string
	}{
		{Name, "plain.txt", "plain.txt"},
		{Name, "", "''"},
		{Name, "a:b", "'a:b'"},
		{Name, "it's", `"it's"`},
		{Name, "it's $5", `'it'\''s $5'`},
		{Name, "a\n\xffb", `'a'$'\n\377''b'`},
		{Name, "\t", `''$'\t'`},
		{Always, "é", "'é'"},
		{Curly, "a\\b\n'", `‘a\\b\n'’`},
		{C.Quote, `say "hi"`, `"say \"hi\""`},
		{CMaybe.Quote, "a b", "a b"},
		{Shell.Quote, "a\nb", "'a\nb'"},
		{Backslash, "~a b,#~=~", `\~a\ b\,#~=\~`},
		{Backslash, "\x1b'é\x01", `$'\E\'é\001'`},
		{Reusable, "it's", `'it'\''s'`},
		{Declare, "$a \"b\"", `"\$a \"b\""`},
		{Declare, "a\nb", `$'a\nb'`},
		{Key, "a b", `"a b"`},
		{Set, "", ""},
		{Trace, "", "''"},
		{Trace, "a\nb", "'a\nb'"},
		{Trace, "a\rb", `$'a\rb'`},
	} {
		if got := c.form(c.in); got != c.want {
			t.Errorf("%q: got %s, want %s", c.in, got, c.want)
		}
	}
}
