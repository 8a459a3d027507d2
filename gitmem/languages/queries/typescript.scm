; grammar: typescript
; suffixes: .ts .mts .cts
; inherits: ecmascript

(abstract_class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.type
(type_alias_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.type
(internal_module name: (_) @name) @definition.module
(function_signature name: (_) @name) @definition.function
(abstract_method_signature name: (_) @name) @definition.method
(public_field_definition
  name: (_) @name
  value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.method

; uses
(type_identifier) @reference
(import_require_clause source: (_) @import)
