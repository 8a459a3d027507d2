; grammar: html
; suffixes: .html .htm

(comment) @comment

(_
  [
    (start_tag
      (attribute
        (attribute_name) @key
        [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)]))
    (self_closing_tag
      (attribute
        (attribute_name) @key
        [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)]))
  ]
  (#match? @key "^[iI][dD]$")) @definition.element

; uses
(attribute
  (attribute_name) @key (#any-of? @key "class" "for" "form" "aria-labelledby" "aria-controls")
  [(attribute_value) @names (quoted_attribute_value (attribute_value) @names)])
(attribute
  (attribute_name) @key (#any-of? @key "src" "href")
  [(attribute_value) @import (quoted_attribute_value (attribute_value) @import)])
