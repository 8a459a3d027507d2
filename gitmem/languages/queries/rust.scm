; grammar: rust
; suffixes: .rs

[(line_comment) (block_comment)] @comment
(attribute_item) @attribute

(impl_item type: (_) @name) @container
(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(macro_definition name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.type
(enum_item name: (_) @name) @definition.type
(union_item name: (_) @name) @definition.type
(trait_item name: (_) @name) @definition.type
(type_item name: (_) @name) @definition.type
(mod_item name: (_) @name body: (_)) @definition.module
(source_file (const_item name: (_) @name) @definition.constant)
(declaration_list (const_item name: (_) @name) @definition.constant)
(source_file (static_item name: (_) @name) @definition.variable)

; uses
[(identifier) (type_identifier) (field_identifier) (shorthand_field_identifier)] @reference
(use_declaration argument: [(identifier) (scoped_identifier) (use_wildcard)] @import)
(use_declaration argument: (use_as_clause path: (_) @import))
(use_declaration argument: (scoped_use_list path: (_) @import list: (use_list (_) @member)))
(mod_item name: (_) @import !body)
