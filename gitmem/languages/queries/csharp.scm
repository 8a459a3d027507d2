; grammar: csharp
; suffixes: .cs

(comment) @comment
; Releases of the grammar differ in what they call a `///` comment.
(compilation_unit (_) @comment (#match? @comment "^///"))
(file_scoped_namespace_declaration (_) @comment (#match? @comment "^///"))
(declaration_list (_) @comment (#match? @comment "^///"))

(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.type
(interface_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.type
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(destructor_declaration name: (_) @name) @definition.method
(operator_declaration "operator" @name) @definition.method
(indexer_declaration "this" @name) @definition.method
(property_declaration name: (_) @name) @definition.method
(local_function_statement name: (_) @name) @definition.function
(field_declaration
  (modifier ["const" "static"])
  (variable_declaration (variable_declarator . (identifier) @name))) @definition.variable

; uses
(identifier) @reference
(using_directive [(identifier) (qualified_name)] @import .)
