; grammar: php
; suffixes: .php

(comment) @comment

(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.type
(trait_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.type
(function_definition name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
(const_declaration (const_element . (name) @name)) @definition.constant

; uses
(name) @reference
(namespace_use_declaration (namespace_use_clause . (_) @import))
(namespace_use_declaration
  (namespace_name) @import (namespace_use_group (_ . (_) @member)))
(require_expression (_) @import)
(require_once_expression (_) @import)
(include_expression (_) @import)
(include_once_expression (_) @import)
