; grammar: kotlin
; suffixes: .kt .kts

[(line_comment) (multiline_comment)] @comment

(class_declaration (type_identifier) @name) @definition.class
(object_declaration (type_identifier) @name) @definition.class
(type_alias (type_identifier) @name) @definition.type
(function_declaration (simple_identifier) @name (function_body)? @body) @definition.function
(secondary_constructor "constructor" @name) @definition.method
(anonymous_initializer "init" @name) @definition.method
(source_file
  (property_declaration (variable_declaration (simple_identifier) @name)) @definition.variable)

; uses
[(simple_identifier) (type_identifier) (interpolated_identifier)] @reference
(import_header (identifier) @import)
