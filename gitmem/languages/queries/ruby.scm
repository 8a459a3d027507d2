; grammar: ruby
; suffixes: .rb .rake .gemspec

(comment) @comment

(module name: (_) @name) @definition.module
(class name: (_) @name) @definition.class
(method name: (_) @name) @definition.function
(singleton_method name: (_) @name) @definition.method
(assignment left: (constant) @name) @definition.constant

; uses
[(identifier) (constant)] @reference
(simple_symbol) @words
(call
  method: (identifier) @callee (#any-of? @callee "require" "require_relative" "load")
  arguments: (argument_list . (string) @import))
