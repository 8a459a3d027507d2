; grammar: go
; suffixes: .go
; depth: 3

(comment) @comment

(function_declaration name: (_) @name) @definition.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @scope))
  name: (_) @name) @definition.method
(source_file (type_declaration (_ name: (_) @name) @definition.type))
(source_file (const_declaration (const_spec (identifier) @name) @definition.constant))
(source_file (var_declaration (var_spec (identifier) @name) @definition.variable))
(source_file (var_declaration (var_spec_list (var_spec (identifier) @name) @definition.variable)))

; uses
[(identifier) (type_identifier) (field_identifier)] @reference
(import_spec path: (_) @import)
