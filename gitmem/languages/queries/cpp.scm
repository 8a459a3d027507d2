; Headers are read as C++, whose grammar also takes nearly all C.
; grammar: cpp
; suffixes: .cc .cpp .cxx .h .hh .hpp .hxx
; inherits: c

(template_declaration [(function_definition) (class_specifier) (struct_specifier) (alias_declaration) (template_declaration)] @wrapped) @wrapper

(class_specifier name: (_) @name body: (_)) @definition.class
(alias_declaration name: (_) @name) @definition.type
(function_definition declarator: (operator_cast "operator" @name)) @definition.function
(declaration_list
  (declaration declarator: (init_declarator declarator: (identifier) @name)) @definition.variable)

; uses
(namespace_identifier) @reference
