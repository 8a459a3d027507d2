; grammar: javascript
; suffixes: .js .jsx .mjs .cjs
; inherits: ecmascript

(field_definition
  property: (_) @name
  value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.method
