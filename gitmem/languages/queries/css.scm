; grammar: css
; suffixes: .css

(comment) @comment

(rule_set (selectors) @name (block) @body) @definition.rule
(keyframes_statement (keyframes_name) @name (keyframe_block_list) @body) @definition.rule
((declaration (property_name) @name) @definition.variable (#match? @name "^--"))

; uses
[(class_name) (id_name) (plain_value)] @reference
(import_statement (string_value) @import)
(import_statement (call_expression (arguments [(string_value) (plain_value)] @import)))
