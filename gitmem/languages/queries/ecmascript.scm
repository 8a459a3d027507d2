; What JavaScript and TypeScript share.
; grammar: javascript

(comment) @comment
(decorator) @attribute
(export_statement declaration: (_) @wrapped) @wrapper

(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(class_declaration name: (_) @name) @definition.class
(method_definition name: (_) @name) @definition.method
(export_statement
  "default" @name
  value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.function
(export_statement "default" @name value: (class body: (_) @body)) @definition.class
(variable_declarator
  name: (identifier) @name
  value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.function
(assignment_expression
  left: (member_expression) @name
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.function
(pair
  key: (property_identifier) @name
  value: [(function_expression body: (_) @body) (arrow_function body: (statement_block) @body)]) @definition.method
(program (lexical_declaration (variable_declarator name: (identifier) @name) @definition.variable))
(program (variable_declaration (variable_declarator name: (identifier) @name) @definition.variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @definition.variable))

; uses
[
  (identifier) (property_identifier) (private_property_identifier)
  (shorthand_property_identifier) (shorthand_property_identifier_pattern)
] @reference
(import_statement source: (_) @import)
(export_statement source: (_) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression
  function: (identifier) @callee (#eq? @callee "require")
  arguments: (arguments . (string) @import))
