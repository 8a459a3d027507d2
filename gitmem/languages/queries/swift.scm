; grammar: swift
; suffixes: .swift

[(comment) (multiline_comment)] @comment

(class_declaration name: (type_identifier) @name) @definition.class
(class_declaration name: (user_type) @name) @container
(protocol_declaration name: (_) @name) @definition.type
(typealias_declaration "typealias" . (type_identifier) @name) @definition.type
(function_declaration "func" . _ @name) @definition.function
(protocol_function_declaration "func" . _ @name) @definition.method
(init_declaration "init" @name) @definition.method
(deinit_declaration "deinit" @name) @definition.method
(subscript_declaration "subscript" @name (computed_property) @body) @definition.method
(property_declaration name: (pattern) @name computed_value: (_) @body) @definition.function
(source_file (property_declaration name: (pattern) @name) @definition.variable)

; uses
[(simple_identifier) (type_identifier)] @reference
(import_declaration (identifier) @import)
