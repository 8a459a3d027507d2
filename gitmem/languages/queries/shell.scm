; grammar: bash
; suffixes: .sh .bash .zsh

(comment) @comment

(function_definition name: (_) @name) @definition.function
(program (variable_assignment name: (variable_name) @name) @definition.variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @definition.variable)

; uses
[(variable_name) (word)] @reference
(command
  name: (command_name) @callee (#any-of? @callee "source" ".")
  . argument: (_) @import)
