; grammar: tsx
; suffixes: .tsx
; inherits: typescript
