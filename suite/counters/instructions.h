/* Kinds of instruction, as regular expressions for their mnemonics. */
#ifndef COUNTERS_INSTRUCTIONS_H
#define COUNTERS_INSTRUCTIONS_H

#define LOCAL_ACCESSES "^(LDL|STL)\\b"
#define DOUBLE_PRECISION "^D(ADD|MUL|FMA|SETP|MNMX)\\b|\\.F64\\b|64H$"
#define ATOMICS "^(ATOM[GS]?|REDG?)\\b"
#define BARRIERS "^BAR\\b"
#define FENCES "^MEMBAR\\b"
#define SPECIAL_FUNCTIONS "^(CALL|MUFU)\\b"
#define TENSOR_PRODUCTS "^\\w*MMA\\b" /* not HFMA2.MMA, which only sets a register */
#define SCALAR_PRODUCTS "^(FFMA|HFMA2|DFMA|IMAD|IDP)\\b"

#endif
