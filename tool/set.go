package tool

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Set holds the tools that a program may name, and gives each a name of its
// own. It is immutable. A nil *Set is empty.
type Set struct {
	tools   []*Tool
	names   map[*Tool]string
	flat    map[*Tool]string
	index   map[string][]*Tool // more than one tool: the name is ambiguous
	servers map[string]bool
}

// ErrNotFound is what [Set.Lookup] returns for a name that no tool has.
var ErrNotFound = errors.New("no such tool")

// An AmbiguousError reports a name that fits several tools.
type AmbiguousError struct {
	Name    string
	Choices []string // the [Set.Name] of each
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("the tool name %s is ambiguous: it fits %s", e.Name, strings.Join(e.Choices, ", "))
}

// NewSet returns the set of the tools, in order. None is lost to another of the
// same name.
func NewSet(tools ...*Tool) *Set {
	s := &Set{names: map[*Tool]string{}, flat: map[*Tool]string{}, index: map[string][]*Tool{}, servers: map[string]bool{}}
	var servers []string
	byServer := map[string][]*Tool{}
	for _, t := range tools {
		if _, repeated := s.names[t]; repeated {
			continue
		}
		s.names[t] = ""
		s.tools = append(s.tools, t)
		if t.Server != "" && byServer[t.Server] == nil {
			servers = append(servers, t.Server)
		}
		byServer[t.Server] = append(byServer[t.Server], t)
	}
	s.nameTools("", byServer[""])
	for i, identifier := range distinctIdentifiers(servers) {
		s.servers[identifier], s.servers[Identifier(servers[i])] = true, true
		s.nameTools(identifier+".", byServer[servers[i]])
	}
	s.indexSpellings()
	s.nameForTrees()
	return s
}

func (s *Set) nameTools(prefix string, tools []*Tool) {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	for i, identifier := range distinctIdentifiers(names) {
		s.names[tools[i]] = prefix + identifier
	}
}

// indexSpellings indexes the names in ranks. A name that one rank has taken is
// closed to the next, and is ambiguous if several tools of its rank have it.
func (s *Set) indexSpellings() {
	member := func(t *Tool) string { return s.names[t][strings.IndexByte(s.names[t], '.')+1:] }
	for _, spell := range []func(t *Tool) []string{
		func(t *Tool) []string { return []string{s.names[t]} },
		func(t *Tool) []string { return []string{member(t)} },
		func(t *Tool) []string { return []string{t.ID()} },
		func(t *Tool) []string {
			name := Identifier(t.Name)
			if t.Server == "" {
				return []string{name}
			}
			server := Identifier(t.Server)
			return []string{t.Name, name, server + "." + name, server + "." + t.Name, t.Server + "." + name}
		},
	} {
		rank := map[string][]*Tool{}
		for _, t := range s.tools {
			for _, name := range spell(t) {
				if found := rank[name]; s.index[name] == nil && (found == nil || found[len(found)-1] != t) {
					rank[name] = append(found, t)
				}
			}
		}
		for name, found := range rank {
			s.index[name] = found
		}
	}
}

// nameForTrees gives each tool an identifier that schemas 1.0 and 2.0 can hold.
func (s *Set) nameForTrees() {
	for _, t := range s.tools {
		base := asciiIdentifier(s.names[t])
		name := base
		for n := 2; s.index[name] != nil && !s.means(name, t); n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		s.index[name], s.flat[t] = []*Tool{t}, name
	}
}

func (s *Set) means(name string, t *Tool) bool {
	return len(s.index[name]) == 1 && s.index[name][0] == t
}

// All returns the tools in order, in a new slice.
func (s *Set) All() []*Tool {
	if s == nil {
		return nil
	}
	return slices.Clone(s.tools)
}

// Len returns the number of tools.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return len(s.tools)
}

// Lookup finds a tool by its bare name or as server.tool, each as the server
// spells it or as an [Identifier], or by the one identifier server_tool. Its error
// is [ErrNotFound] or an [*AmbiguousError].
func (s *Set) Lookup(name string) (*Tool, error) {
	if s == nil || s.index[name] == nil {
		return nil, ErrNotFound
	}
	found := s.index[name]
	if len(found) == 1 {
		return found[0], nil
	}
	err := &AmbiguousError{Name: name}
	for _, t := range found {
		err.Choices = append(err.Choices, s.names[t])
	}
	return nil, err
}

// HasServer reports whether a plan can write identifier before the dot of a tool's name.
func (s *Set) HasServer(identifier string) bool { return s != nil && s.servers[identifier] }

// Name returns how a plan writes t: server.tool in identifiers, or one identifier
// for a tool without a server. Names that would collide get a number. For a tool
// of the set, [Set.Lookup] of the name gives t.
func (s *Set) Name(t *Tool) string {
	switch {
	case s != nil && s.names[t] != "":
		return s.names[t]
	case t.Server == "":
		return Identifier(t.Name)
	}
	return Identifier(t.Server) + "." + Identifier(t.Name)
}

// TreeName is [Set.Name] for schemas 1.0 and 2.0, where a name is one ASCII
// identifier: the bare name if only t has it, and else server_tool.
func (s *Set) TreeName(t *Tool) string {
	if bare := asciiIdentifier(Identifier(t.Name)); s == nil || s.flat[t] == "" || s.means(bare, t) {
		return bare
	}
	return s.flat[t]
}
