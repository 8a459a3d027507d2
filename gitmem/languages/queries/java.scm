; grammar: java
; suffixes: .java

[(line_comment) (block_comment)] @comment

(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.type
(annotation_type_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(compact_constructor_declaration name: (_) @name) @definition.method
(enum_constant name: (_) @name body: (_)) @definition.class
(field_declaration
  (modifiers "static")
  declarator: (variable_declarator name: (_) @name)) @definition.variable

; uses
[(identifier) (type_identifier)] @reference
(import_declaration (scoped_identifier) @import)
