; grammar: python
; suffixes: .py .pyi .pyw

(comment) @comment
(decorated_definition definition: (_) @wrapped) @wrapper

(function_definition name: (_) @name ":" @body) @definition.function
(class_definition name: (_) @name ":" @body) @definition.class
(module (type_alias_statement left: (_) @name) @definition.type)
(module (assignment left: (identifier) @name) @definition.variable)

; uses
(identifier) @reference
(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement
  module_name: (_) @import
  [name: (dotted_name) @member name: (aliased_import name: (_) @member) (wildcard_import)])
