package ingest

import (
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// A role is what a type of syntax node means to the chunker.
type role int

const (
	roleNone      role = iota
	roleFunction       // defines a name; the variables in it are local
	roleType           // defines a name
	roleBodied         // defines a name if it has a body, and else only mentions one
	roleVariable       // defines a name, unless it is local and not a function
	roleBinding        // defines a name if the value is a function
	roleNamespace      // encloses definitions under a name that is defined elsewhere
	roleClosure        // a function without a name
	rolePrefix         // belongs to the node after it: a comment or an attribute
	roleWrapper        // one definition with its decorators, template line or export
)

// A language is a tree-sitter grammar with the roles of its node types.
type language struct {
	grammar func() *sitter.Language
	roles   map[string]role
}

func roles(types map[role]string) map[string]role {
	m := make(map[string]role)
	for r, list := range types {
		for t := range strings.FieldsSeq(list) {
			m[t] = r
		}
	}
	return m
}

var (
	goRoles = roles(map[role]string{
		roleFunction: "function_declaration method_declaration",
		roleType:     "type_spec type_alias",
		roleVariable: "const_spec var_spec",
		roleClosure:  "func_literal",
		rolePrefix:   "comment",
	})
	pythonRoles = roles(map[role]string{
		roleFunction: "function_definition",
		roleType:     "class_definition",
		roleVariable: "assignment",
		rolePrefix:   "comment decorator",
		roleWrapper:  "decorated_definition",
	})
	scriptRoles = roles(map[role]string{
		roleFunction: "function_declaration generator_function_declaration method_definition function_signature",
		roleType: `class_declaration abstract_class_declaration interface_declaration type_alias_declaration
			enum_declaration`,
		roleVariable:  "variable_declarator",
		roleBinding:   "assignment_expression pair field_definition public_field_definition",
		roleNamespace: "internal_module module",
		roleClosure:   "arrow_function function_expression function generator_function",
		rolePrefix:    "comment decorator",
		roleWrapper:   "export_statement",
	})
	rustRoles = roles(map[role]string{
		roleFunction:  "function_item function_signature_item macro_definition",
		roleType:      "struct_item enum_item union_item trait_item type_item",
		roleBodied:    "mod_item",
		roleVariable:  "const_item static_item",
		roleNamespace: "impl_item",
		rolePrefix:    "line_comment block_comment attribute_item",
	})
	javaRoles = roles(map[role]string{
		roleFunction: "method_declaration constructor_declaration",
		roleType: `class_declaration interface_declaration enum_declaration record_declaration
			annotation_type_declaration`,
		rolePrefix: "line_comment block_comment modifiers", // annotations are among the modifiers
	})
	cRoles = roles(map[role]string{
		roleFunction:  "function_definition preproc_function_def",
		roleType:      "type_definition alias_declaration concept_definition preproc_def",
		roleBodied:    "struct_specifier union_specifier enum_specifier class_specifier",
		roleNamespace: "namespace_definition",
		rolePrefix:    "comment access_specifier",
		roleWrapper:   "template_declaration",
	})
)

// languages maps a lower-case extension to its language.
var languages = func() map[string]*language {
	m := make(map[string]*language)
	for extensions, lang := range map[string]*language{
		".go":                {golang.GetLanguage, goRoles},
		".py .pyi .pyw":      {python.GetLanguage, pythonRoles},
		".js .jsx .mjs .cjs": {javascript.GetLanguage, scriptRoles},
		".ts .mts .cts":      {typescript.GetLanguage, scriptRoles},
		".tsx":               {tsx.GetLanguage, scriptRoles},
		".rs":                {rust.GetLanguage, rustRoles},
		".java":              {java.GetLanguage, javaRoles},
		".c":                 {c.GetLanguage, cRoles},
		// A ".h" file may be in either language, and the C++ grammar reads both.
		".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tcc .cu .cuh": {cpp.GetLanguage, cRoles},
	} {
		for ext := range strings.FieldsSeq(extensions) {
			m[ext] = lang
		}
	}
	return m
}()
