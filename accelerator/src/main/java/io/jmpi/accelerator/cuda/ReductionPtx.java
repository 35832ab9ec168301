package io.jmpi.accelerator.cuda;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.accelerator.ReductionKernel;
import io.jmpi.accelerator.ReductionSpec;
import java.util.Locale;

/**
 * The PTX of the kernel for one {@link ReductionSpec}.
 *
 * <p>Each of the first blocks reduces one tile. Its threads read adjacent addresses, and each has 32 bytes or more of
 * an operand in flight, which is what an H100 needs to keep its memory busy. They use vectors if all addresses allow
 * it, and otherwise single elements. Each thread of the remaining blocks reduces one element, byte by byte. Those
 * blocks take what fills no tile, or everything if some address is no multiple of its element's size.
 *
 * <p>A thread stores only after its last load, and no other thread touches its elements. So the result may be an
 * operand.
 */
final class ReductionPtx {
    private static final int BYTES_IN_FLIGHT = 32;
    private static final int MAX_VECTOR_BYTES = 16;
    private static final int MAX_VECTOR_LENGTH = 4;

    private static final String START = """
            .visible .entry ${name}(
                .param .u64 result,
                .param .u64 count,
                .param .u32 tiles,                  // how many blocks take a tile
                .param .u32 in_vectors,             // whether they may use vectors
                .param .u32 divisor,
                .param .u32 operand_count,
                .param .align 8 .b8 operands[${operandBytes}])
            .reqntid ${threads}
            .minnctapersm 4                         // allows 64 registers; with 32, ptxas breaks up the loads
            {
                .reg .pred %p, %equal, %nan, %alone, %undivided;
                .reg .b32 %block, %thread, %tiles, %divisor, %remaining, %t, %u;
                .reg .b64 %index, %count, %cursor, %address;
                .reg .b${bits} %acc<${perThread}>, %next<${perThread}>, %ranks;
                .reg .b16 %half<${perThread}>;
                .reg .b16 %byte16;
                .reg .b32 %byte32;
                .reg .b64 %byte64;

                mov.u32 %block, %ctaid.x;
                mov.u32 %thread, %tid.x;
                mov.u64 %cursor, operands;
                ld.param.u32 %remaining, [operand_count];
                setp.eq.u32 %alone, %remaining, 1;
                ld.param.u32 %divisor, [divisor];
                setp.eq.u32 %undivided, %divisor, 1;
                ld.param.u32 %tiles, [tiles];
                setp.ge.u32 %p, %block, %tiles;
                @%p bra.uni BYTES;
                mul.wide.u32 %index, %block, ${tile};
                ld.param.u32 %t, [in_vectors];
                setp.eq.u32 %p, %t, 0;
                @%p bra.uni ELEMENTS;
            """;

    /** Leaves in %index the first element of a thread that works on a tile. */
    private static final String START_IN_TILE = """
            ${path}:
                mad.wide.u32 %index, %thread, ${length}, %index;
            """;

    private static final String START_AFTER_TILES = """
            BYTES:
                mul.wide.u32 %index, %tiles, ${tile};
                sub.u32 %block, %block, %tiles;
                mad.wide.u32 %index, %block, ${threads}, %index;
                mad.wide.u32 %index, %thread, 1, %index;
                ld.param.u64 %count, [count];
                setp.ge.u64 %p, %index, %count;
                @%p ret;
            """;

    private static final String FIND_ELEMENT = """
                ld.param.u64 %address, [${pointer}];
                cvta.to.global.u64 %address, %address;
                mad.lo.u64 %address, %index, ${size}, %address;
            """;

    private static final String START_LOOP = """
                @%alone bra.uni ${path}_COMBINED;
            ${path}_NEXT_OPERAND:
                add.u64 %cursor, %cursor, 8;
            """;

    private static final String END_LOOP = """
                sub.u32 %remaining, %remaining, 1;
                setp.ne.u32 %p, %remaining, 1;
                @%p bra.uni ${path}_NEXT_OPERAND;
            ${path}_COMBINED:
            """;

    /** As {@link Math#min} and {@link Math#max}. PTX's own would drop a NaN, and does not order the two zeros. */
    private static final String FLOAT_EXTREME = """
                setp.nan.${type} %nan, %acc${i}, %next${i};
                setp.eq.${type} %equal, %acc${i}, %next${i};
                @%equal ${ofEqual}.b${bits} %acc${i}, %acc${i}, %next${i};
                @!%equal ${op}.${type} %acc${i}, %acc${i}, %next${i};
                @%nan mov.b${bits} %acc${i}, ${nan};
            """;

    private static final String START_DIVISION = """
                @%undivided bra.uni ${path}_DIVIDED;
                cvt.rn.${type}.s32 %ranks, %divisor;
            """;

    private static final String END_DIVISION = """
            ${path}_DIVIDED:
                // Arithmetic gives Java's own NaN. A mere conversion keeps the payload.
                and.pred %p, %alone, %undivided;
                @%p bra.uni ${path}_STORE;
            """;

    private static final String UNIFY_NAN = """
                setp.nan.${type} %nan, %acc${i}, %acc${i};
                @%nan mov.b${bits} %acc${i}, ${nan};
            """;

    private static final String WIDEN_BFLOAT16 = """
                cvt.u32.u16 ${to}${i}, %half${i};
                shl.b32 ${to}${i}, ${to}${i}, 16;
            """;

    private static final String WIDEN_FLOAT16 = "    cvt.f32.f16 ${to}${i}, %half${i};";

    /** A CPU's conversion keeps a NaN's sign and payload, and makes it quiet. A GPU's gives one NaN for all. */
    private static final String WIDEN_FLOAT16_NAN = """
                setp.nan.f32 %nan, %acc${i}, %acc${i};
                @%nan cvt.s32.s16 %acc${i}, %half${i};
                @%nan shl.b32 %acc${i}, %acc${i}, 13;
                @%nan or.b32 %acc${i}, %acc${i}, 0x7FC00000;
            """;

    /** As {@code HalfFloats.toBfloat16}. PTX has this conversion only from sm_80. */
    private static final String NARROW_BFLOAT16 = """
                shr.b32 %t, %acc${i}, 16;
                and.b32 %t, %t, 1;                  // ties go to even
                add.u32 %t, %t, 0x7FFF;
                add.u32 %t, %t, %acc${i};
                setp.nan.f32 %nan, %acc${i}, %acc${i};
                @%nan or.b32 %t, %acc${i}, 0x00400000;
                shr.b32 %t, %t, 16;
                cvt.u16.u32 %half${i}, %t;
            """;

    private static final String NARROW_FLOAT16 = """
                cvt.rn.f16.f32 %half${i}, %acc${i};
                setp.nan.f32 %nan, %acc${i}, %acc${i};
                shr.b32 %t, %acc${i}, 16;           // a NaN keeps its sign
                and.b32 %t, %t, 0x8000;
                shr.b32 %u, %acc${i}, 13;           // and the start of its payload,
                and.b32 %u, %u, 0x01FF;
                or.b32 %t, %t, %u;
                or.b32 %t, %t, 0x7E00;              // and becomes quiet
                @%nan cvt.u16.u32 %half${i}, %t;
            """;

    /** How the threads of a block reach memory. Each has its own copy of the arithmetic. */
    private enum Path {
        VECTORS,
        ELEMENTS,
        BYTES
    }

    private final ReductionSpec spec;

    /** The type in which the operands are combined. */
    private final ElementType accumulator;

    private final int perThread;
    private final int vectorLength;

    ReductionPtx(ReductionSpec spec) {
        this.spec = spec;
        accumulator = spec.first().isHalf() ? ElementType.FLOAT32 : spec.first();
        perThread =
                BYTES_IN_FLIGHT / Math.min(spec.first().bytes(), spec.others().bytes());
        vectorLength = Math.min(MAX_VECTOR_LENGTH, MAX_VECTOR_BYTES / accumulator.bytes());
    }

    static boolean covers(ReductionSpec spec) {
        ReduceOp op = spec.op();
        if (op != ReduceOp.SUM && op != ReduceOp.PROD && op != ReduceOp.MIN && op != ReduceOp.MAX) {
            return false;
        }
        return switch (spec.first()) {
            case INT32, INT64, FLOAT64 -> spec.others() == spec.first() && spec.result() == spec.first();
            default -> hasOnlyFloatAnd(ElementType.FLOAT16, spec) || hasOnlyFloatAnd(ElementType.BFLOAT16, spec);
        };
    }

    private static boolean hasOnlyFloatAnd(ElementType half, ReductionSpec spec) {
        return (spec.first() == half || spec.first() == ElementType.FLOAT32)
                && (spec.others() == half || spec.others() == ElementType.FLOAT32)
                && (spec.result() == half || spec.result() == ElementType.FLOAT32);
    }

    /** What a profiler shows, such as {@code jmpi_sum_float32_bfloat16_to_float32}. */
    String name() {
        return ("jmpi_" + spec.op() + "_" + spec.first() + "_" + spec.others() + "_to_" + spec.result())
                .toLowerCase(Locale.ROOT);
    }

    /** The number of elements in a tile. */
    int tile() {
        return perThread * Ptx.THREADS;
    }

    /** The number of elements in a vector, whose size its address must be a multiple of. */
    int vectorLength() {
        return vectorLength;
    }

    String text() {
        int bits = accumulator.bytes() * Byte.SIZE;
        Ptx ptx = new Ptx()
                .set("name", name())
                .set("operandBytes", ReductionKernel.MAX_OPERANDS * Long.BYTES)
                .set("perThread", perThread)
                .set("tile", tile())
                .set("bits", bits)
                .set("type", (accumulator.isFloatingPoint() ? "f" : "s") + bits)
                .set("nan", bits == Double.SIZE ? "0x7FF8000000000000" : "0x7FC00000")
                .add(START);
        for (Path path : Path.values()) {
            ptx.set("path", path).set("length", lengthOfAccess(path));
            ptx.add(path == Path.BYTES ? START_AFTER_TILES : START_IN_TILE);
            reduce(ptx, path);
        }
        return ptx.add("}").toString();
    }

    private void reduce(Ptx ptx, Path path) {
        int elements = elementsOfThread(path);
        load(ptx, path, spec.first(), "%acc");
        if (spec.first() == ElementType.FLOAT16) {
            ptx.repeat(elements, WIDEN_FLOAT16_NAN);
        }
        ptx.add(START_LOOP);
        load(ptx, path, spec.others(), "%next");
        combine(ptx, elements);
        ptx.add(END_LOOP);
        if (accumulator.isFloatingPoint()) {
            ptx.add(START_DIVISION)
                    .repeat(elements, "    div.rn.${type} %acc${i}, %acc${i}, %ranks;")
                    .add(END_DIVISION)
                    .repeat(elements, UNIFY_NAN)
                    .add("${path}_STORE:");
        }
        store(ptx, path, spec.result());
        ptx.add("    ret;");
    }

    /** An explicit {@code .rn} keeps the compiler from fusing, and without {@code .ftz} subnormal numbers count. */
    private void combine(Ptx ptx, int elements) {
        boolean floating = accumulator.isFloatingPoint();
        ReduceOp op = spec.op();
        ptx.set(
                "op",
                switch (op) {
                    case SUM -> floating ? "add.rn" : "add";
                    case PROD -> floating ? "mul.rn" : "mul.lo";
                    case MIN -> "min";
                    case MAX -> "max";
                    default -> throw op.undefinedOn(accumulator);
                });
        if (floating && (op == ReduceOp.MIN || op == ReduceOp.MAX)) {
            ptx.set("ofEqual", op == ReduceOp.MIN ? "or" : "and").repeat(elements, FLOAT_EXTREME);
        } else {
            ptx.repeat(elements, "    ${op}.${type} %acc${i}, %acc${i}, %next${i};");
        }
    }

    /** Loads a thread's elements of the operand at %cursor, as the accumulator's type. */
    private void load(Ptx ptx, Path path, ElementType type, String to) {
        String raw = type.isHalf() ? "%half" : to;
        findElement(ptx, "%cursor", type, raw);
        if (path == Path.BYTES) {
            ptx.set("offset", type.bytes() - 1).add("    ld.global.u8 ${raw}0, [%address+${offset}];");
            for (int offset = type.bytes() - 2; offset >= 0; offset--) {
                ptx.set("offset", offset).add("""
                            ld.global.u8 %byte${rawBits}, [%address+${offset}];
                            shl.b${rawBits} ${raw}0, ${raw}0, 8;
                            or.b${rawBits} ${raw}0, ${raw}0, %byte${rawBits};
                        """);
            }
        } else {
            accessTile(ptx, path, type, raw, "    ld.global.${shape} ${registers}, [%address+${offset}];");
        }
        if (type.isHalf()) {
            ptx.set("to", to)
                    .repeat(elementsOfThread(path), type == ElementType.FLOAT16 ? WIDEN_FLOAT16 : WIDEN_BFLOAT16);
        }
    }

    private void store(Ptx ptx, Path path, ElementType type) {
        if (type.isHalf()) {
            ptx.repeat(elementsOfThread(path), type == ElementType.FLOAT16 ? NARROW_FLOAT16 : NARROW_BFLOAT16);
        }
        String raw = type.isHalf() ? "%half" : "%acc";
        findElement(ptx, "result", type, raw);
        if (path == Path.BYTES) {
            ptx.repeat(type.bytes(), """
                        st.global.u8 [%address+${i}], ${raw}0;
                        shr.b${rawBits} ${raw}0, ${raw}0, 8;
                    """);
        } else {
            accessTile(ptx, path, type, raw, "    st.global.${shape} [%address+${offset}], ${registers};");
        }
    }

    private static void findElement(Ptx ptx, String pointer, ElementType type, String raw) {
        ptx.set("pointer", pointer)
                .set("size", type.bytes())
                .set("raw", raw)
                .set("rawBits", type.bytes() * Byte.SIZE)
                .add(FIND_ELEMENT);
    }

    /** Between two accesses of a thread lies one of every other thread, so that a warp's addresses are adjacent. */
    private void accessTile(Ptx ptx, Path path, ElementType type, String raw, String instruction) {
        int length = lengthOfAccess(path);
        ptx.set("shape", Ptx.shape(length, type.bytes()));
        for (int i = 0; i < perThread; i += length) {
            ptx.set("registers", Ptx.registers(raw, i, length))
                    .set("offset", i * Ptx.THREADS * type.bytes())
                    .add(instruction);
        }
    }

    private int lengthOfAccess(Path path) {
        return path == Path.VECTORS ? vectorLength : 1;
    }

    private int elementsOfThread(Path path) {
        return path == Path.BYTES ? 1 : perThread;
    }
}
