package jq

import (
	"path"
	"slices"
	"strings"
)

// binaryFolder is what $ORIGIN stands for in a search path.
const binaryFolder = "/usr/bin"

func compileError(problem string) *CompileError { return &CompileError{[]string{problem + "\n"}} }

// load compiles the imports and definitions of a source that lies in folder, and returns their scope.
func (c *compiler) load(src *source, folder string) (s *scope) {
	c.m.Enter()
	defer c.m.Leave()
	for _, d := range src.imports {
		if d.isData {
			name, text := c.findModule(d, folder, ".json")
			v, err := c.ParseAll([]byte(text))
			if err != nil {
				panic(compileError("error loading data file " + name + ": " + err.Error()))
			}
			data := c.constant(v)
			s = &scope{parent: &scope{parent: s, name: "$" + d.alias, inline: data}, name: "$" + d.alias + "::" + d.alias, inline: data}
			continue
		}
		for _, f := range c.exports(d, folder) {
			c.m.Reserve(nodeSize)
			if s = (&scope{parent: s, name: f.name, function: f.function}); d.alias != "" {
				s.name = d.alias + "::" + f.name
			}
		}
	}
	c.source, s = src, &scope{parent: s} // an entry without a name divides what is imported from what is defined
	for _, def := range src.defs {
		s = c.define(def, s)
	}
	return s
}

// exports returns the functions that a module defines, in order.
func (c *compiler) exports(d dependency, folder string) (functions []*scope) {
	name, text := c.findModule(d, folder, ".jq")
	s, seen := c.modules[name]
	if seen && s == nil {
		panic(compileError("module imports itself: " + d.path))
	} else if !seen {
		c.modules[name] = nil
		src := c.parse(name, text)
		if src.body != nil {
			panic(compileError("library should only have function definitions, not a main expression: " + name))
		}
		s = c.load(src, path.Dir(name))
		c.modules[name] = s
	}
	for ; s.name != ""; s = s.parent {
		functions = append(functions, s)
	}
	slices.Reverse(functions)
	return functions
}

func (c *compiler) findModule(d dependency, folder, suffix string) (name, text string) {
	if slices.Contains(strings.Split(d.path, "/"), "..") {
		panic(compileError("Relative paths to modules may not traverse to parent directories (" + d.path + ")"))
	}
	folders := append([]string{"."}, c.SearchPath...)
	if search, _ := c.index(d.meta, "search"); search != nil {
		if kindOf(search) != kindArray {
			search = c.arrayOf(search)
		}
		folders = nil
		for _, item := range search.(*array).items {
			if dir, ok := item.(string); ok && (dir == "" || strings.ContainsAny(dir[:1], "/~$")) {
				folders = append(folders, dir)
			} else if ok {
				folders = append(folders, path.Join(folder, dir))
			}
		}
		folders = append(folders, c.SearchPath...)
	}
	for _, dir := range folders {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			home, _ := c.index(c.environment(), "HOME")
			dir = path.Join(c.toString(home).(string), rest)
		}
		dir = path.Join(strings.Replace(dir, "$ORIGIN", binaryFolder, 1), d.path)
		for _, name := range [...]string{dir + suffix, dir + "/jq/main" + suffix, dir + "/" + path.Base(d.path) + suffix} {
			if text, err := c.ReadFile(name); err == nil {
				return name, text
			}
		}
	}
	panic(compileError("module not found: " + d.path))
}

func (c *compiler) moduleMeta(v Value) (_ Value, err error) {
	name, ok := v.(string)
	if !ok {
		return nil, c.errorf("modulemeta input module name must be a string")
	}
	var src *source
	if problem := c.catchProblems(func() { src = c.parse(c.findModule(dependency{path: name}, ".", ".jq")) }); problem != nil {
		return nil, c.errorf("%s", strings.TrimSpace(problem.Problems[0]))
	}
	deps, defs := c.newArray(0), c.newArray(0)
	for _, d := range src.imports {
		about := c.Object("is_data", d.isData, "relpath", d.path)
		if d.alias != "" {
			about, _ = c.add(c.Object("as", d.alias), about)
		}
		about, _ = c.add(d.meta, about)
		c.push(deps, about)
	}
	for _, def := range src.defs {
		c.push(defs, signature(def.name, len(def.params)))
	}
	return c.add(src.meta, c.Object("deps", deps, "defs", defs))
}
