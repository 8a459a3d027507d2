; grammar: c
; suffixes: .c

(comment) @comment

(function_definition
  declarator: [
    (function_declarator declarator: (_) @name)
    (_ (function_declarator declarator: (_) @name))
    (_ (pointer_declarator (function_declarator declarator: (_) @name)))
  ]) @definition.function
(preproc_function_def name: (_) @name) @definition.function
(preproc_def name: (_) @name value: (_)) @definition.constant

(type_definition type: (_) @wrapped) @wrapper
(type_definition
  declarator: [
    (type_identifier) @name
    (pointer_declarator (type_identifier) @name)
    (function_declarator (parenthesized_declarator (pointer_declarator (type_identifier) @name)))
  ]) @definition.type
(struct_specifier name: (_) @name body: (_)) @definition.type
(union_specifier name: (_) @name body: (_)) @definition.type
(enum_specifier name: (_) @name body: (_)) @definition.type

(translation_unit
  (declaration
    declarator: [
      (identifier) @name
      (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])
      (init_declarator declarator: (_ declarator: (_ declarator: (identifier) @name)))
    ]) @definition.variable)

; uses
[(identifier) (type_identifier) (field_identifier)] @reference
(preproc_arg) @words
(preproc_include path: (_) @import)
