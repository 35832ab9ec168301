/* The arithmetic of PTX, as its manual defines it. */
#pragma GCC optimize("O2", "fp-contract=off")

#include "ptx.h"

/* What an instruction on floats or halves gives for every NaN. Those on doubles keep the payload, as the host's do. */
enum { FLOAT_NAN = 0x7fffffff, HALF_NAN = 0x7fff };

union single {
    uint32_t bits;
    float value;
};

union wide {
    uint64_t bits;
    double value;
};

static inline float f32(uint64_t bits) {
    return (union single){.bits = (uint32_t)bits}.value;
}

static inline double f64(uint64_t bits) {
    return (union wide){.bits = bits}.value;
}

static inline uint64_t of_f32(float value) {
    return value != value ? FLOAT_NAN : (union single){.value = value}.bits;
}

static inline uint64_t of_f64(double value) {
    return (union wide){.value = value}.bits;
}

static inline uint64_t widen_f16(uint64_t half) {
    uint32_t sign = (half & 0x8000) << 16, magnitude = half & 0x7fff;
    if (magnitude >= 0x7c00) {
        return magnitude == 0x7c00 ? sign | 0x7f800000 : FLOAT_NAN;
    }
    return sign | (magnitude < 0x400 ? of_f32((float)magnitude * 0x1p-24f) : (magnitude << 13) + (112u << 23));
}

static inline uint64_t narrow_f16(uint64_t bits) {
    uint32_t sign = (bits >> 16) & 0x8000, magnitude = bits & 0x7fffffff;
    if (magnitude > 0x7f800000) {
        return HALF_NAN;
    }
    if (f32(magnitude) >= 65520.0f) {
        return sign | 0x7c00;
    }
    if (f32(magnitude) < 0x1p-14f) { /* the last place of a float from 0.5 is that of a subnormal half */
        return sign | (of_f32(f32(magnitude) + 0.5f) - of_f32(0.5f));
    }
    return sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

/* A NaN loses against a number, and the two zeros are equal. */
#define EXTREME(x, order, y) ((x) != (x) ? (y) : (y) != (y) ? (x) : (x)order(y) ? (x) : (y))
#define U32(x) ((uint32_t)(x))
#define S32(x) ((int32_t)(x))
#define S64(x) ((int64_t)(x))

#define OPERATIONS(X)                                                                                                  \
    X(mov, b32, 1, U32(a))                                                                                             \
    X(mov, u32, 1, U32(a))                                                                                             \
    X(mov, b64, 1, a)                                                                                                  \
    X(mov, u64, 1, a)                                                                                                  \
    X(cvta, to_global_u64, 1, a)                                                                                       \
    X(add, u32, 2, U32(a + b))                                                                                         \
    X(add, s32, 2, U32(a + b))                                                                                         \
    X(add, u64, 2, a + b)                                                                                              \
    X(add, s64, 2, a + b)                                                                                              \
    X(add, rn_f32, 2, of_f32(f32(a) + f32(b)))                                                                         \
    X(add, rn_f64, 2, of_f64(f64(a) + f64(b)))                                                                         \
    X(sub, u32, 2, U32(a - b))                                                                                         \
    X(sub, u64, 2, a - b)                                                                                              \
    X(mul, lo_s32, 2, U32(a * b))                                                                                      \
    X(mul, lo_s64, 2, a * b)                                                                                           \
    X(mul, wide_u32, 2, (uint64_t)U32(a) * U32(b))                                                                     \
    X(mul, rn_f32, 2, of_f32(f32(a) * f32(b)))                                                                         \
    X(mul, rn_f64, 2, of_f64(f64(a) * f64(b)))                                                                         \
    X(mad, lo_u64, 3, a * b + c)                                                                                       \
    X(mad, wide_u32, 3, (uint64_t)U32(a) * U32(b) + c)                                                                 \
    X(div, rn_f32, 2, of_f32(f32(a) / f32(b)))                                                                         \
    X(div, rn_f64, 2, of_f64(f64(a) / f64(b)))                                                                         \
    X(min, s32, 2, S32(a) < S32(b) ? a : b)                                                                            \
    X(min, s64, 2, S64(a) < S64(b) ? a : b)                                                                            \
    X(min, u64, 2, a < b ? a : b)                                                                                      \
    X(min, f32, 2, of_f32(EXTREME(f32(a), <, f32(b))))                                                                 \
    X(min, f64, 2, of_f64(EXTREME(f64(a), <, f64(b))))                                                                 \
    X(max, s32, 2, S32(a) > S32(b) ? a : b)                                                                            \
    X(max, s64, 2, S64(a) > S64(b) ? a : b)                                                                            \
    X(max, f32, 2, of_f32(EXTREME(f32(a), >, f32(b))))                                                                 \
    X(max, f64, 2, of_f64(EXTREME(f64(a), >, f64(b))))                                                                 \
    X(and, pred, 2, a & b)                                                                                             \
    X(and, b32, 2, a & b)                                                                                              \
    X(and, b64, 2, a & b)                                                                                              \
    X(or, b16, 2, a | b)                                                                                               \
    X(or, b32, 2, a | b)                                                                                               \
    X(or, b64, 2, a | b)                                                                                               \
    X(shl, b16, 2, b < 16 ? (uint16_t)(a << b) : 0)                                                                    \
    X(shl, b32, 2, b < 32 ? U32(a << b) : 0)                                                                           \
    X(shl, b64, 2, b < 64 ? a << b : 0)                                                                                \
    X(shr, b16, 2, b < 16 ? a >> b : 0)                                                                                \
    X(shr, b32, 2, b < 32 ? a >> b : 0)                                                                                \
    X(shr, b64, 2, b < 64 ? a >> b : 0)                                                                                \
    X(setp, eq_u32, 2, U32(a) == U32(b))                                                                               \
    X(setp, ne_u32, 2, U32(a) != U32(b))                                                                               \
    X(setp, ge_u32, 2, U32(a) >= U32(b))                                                                               \
    X(setp, ge_u64, 2, a >= b)                                                                                         \
    X(setp, eq_f32, 2, f32(a) == f32(b))                                                                               \
    X(setp, eq_f64, 2, f64(a) == f64(b))                                                                               \
    X(setp, nan_f32, 2, __builtin_isunordered(f32(a), f32(b)))                                                         \
    X(setp, nan_f64, 2, __builtin_isunordered(f64(a), f64(b)))                                                         \
    X(cvt, u16_u32, 1, (uint16_t)a)                                                                                    \
    X(cvt, u32_u16, 1, (uint16_t)a)                                                                                    \
    X(cvt, s32_s16, 1, U32((int16_t)a))                                                                                \
    X(cvt, u32_u64, 1, U32(a))                                                                                         \
    X(cvt, f32_f16, 1, widen_f16(a))                                                                                   \
    X(cvt, rn_f16_f32, 1, narrow_f16(a))                                                                               \
    X(cvt, rn_f32_s32, 1, of_f32((float)S32(a)))                                                                       \
    X(cvt, rn_f64_s32, 1, of_f64(S32(a)))

#define DEFINE(name, modifiers, sources, expression)                                                                   \
    static void name##_##modifiers(const struct ptx_lanes *lanes, uint64_t *d, const uint64_t *as, const uint64_t *bs, \
                                   const uint64_t *cs) {                                                               \
        for (int i = 0, count = lanes->count; i < count; i++) {                                                        \
            int t = lanes->thread[i];                                                                                  \
            __attribute__((unused)) uint64_t a = as[t], b = bs[t], c = cs[t];                                          \
            d[t] = (expression);                                                                                       \
        }                                                                                                              \
    }
OPERATIONS(DEFINE)

/* The table has an underscore for each dot. */
#define LIST(name, modifiers, sources, expression) {#name "_" #modifiers, sources, name##_##modifiers},
static const struct ptx_operation operations[] = {OPERATIONS(LIST)};

static bool spells(const char *opcode, const char *listed) {
    for (; *opcode && *opcode == (*listed == '_' ? '.' : *listed); opcode++) {
        listed++;
    }
    return !*opcode && !*listed;
}

const struct ptx_operation *ptx_find_operation(const char *opcode) {
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        if (spells(opcode, operations[i].opcode)) {
            return &operations[i];
        }
    }
    return NULL;
}
