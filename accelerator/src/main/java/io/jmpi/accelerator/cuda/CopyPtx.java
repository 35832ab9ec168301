package io.jmpi.accelerator.cuda;

/**
 * The PTX of the kernel that makes many copies. Its list lies in the parameters, so that a launch needs no memory on
 * the device. An entry has four words: the target, the source, the number of units, and in two halves the entry's first
 * block and the size of a unit. Both addresses are multiples of that size. Each block copies one tile of one entry.
 */
final class CopyPtx {
    static final String NAME = "jmpi_copy";
    static final int ENTRY_WORDS = 4;

    /** The parameters of a kernel may take 4 KiB. */
    static final int MAX_ENTRIES = 127;

    static final int WIDEST_UNIT = 16;

    private static final String START = """
            .visible .entry ${name}(
                .param .u32 entry_count,
                .param .align 8 .b8 entries[${listBytes}])
            .reqntid ${threads}
            {
                .reg .pred %p;
                .reg .b32 %block, %thread, %low, %high, %middle, %first, %unit, %left, %data<${registers}>;
                .reg .b64 %list, %entry, %to, %from, %index, %units;

                mov.u32 %block, %ctaid.x;
                mov.u32 %thread, %tid.x;
                mov.u64 %list, entries;

                // Bisects for the last entry whose first block is not after this one.
                mov.u32 %low, 0;
                ld.param.u32 %high, [entry_count];
            SEARCH:
                add.u32 %middle, %low, %high;
                shr.b32 %middle, %middle, 1;
                mad.wide.u32 %entry, %middle, 32, %list;
                ld.param.u32 %first, [%entry+24];
                setp.eq.u32 %p, %middle, %low;
                @%p bra.uni FOUND;
                setp.ge.u32 %p, %block, %first;
                @%p mov.u32 %low, %middle;
                @!%p mov.u32 %high, %middle;
                bra.uni SEARCH;
            FOUND:
                ld.param.u64 %to, [%entry];
                ld.param.u64 %from, [%entry+8];
                ld.param.u64 %units, [%entry+16];
                ld.param.u32 %unit, [%entry+28];
                cvta.to.global.u64 %to, %to;
                cvta.to.global.u64 %from, %from;

                // Finds the thread's first unit, and how many lie between it and the end of the entry.
                sub.u32 %block, %block, %first;
                mul.wide.u32 %index, %block, ${tile};
                mad.wide.u32 %index, %thread, 1, %index;
                setp.ge.u64 %p, %index, %units;
                @%p ret;
                sub.u64 %units, %units, %index;
                min.u64 %units, %units, ${tile};
                cvt.u32.u64 %left, %units;
            """;

    private static final String START_OF_UNIT = """
                setp.ne.u32 %p, %unit, ${unit};
                @%p bra.uni NOT_${unit};
                mad.lo.u64 %to, %index, ${unit}, %to;
                mad.lo.u64 %from, %index, ${unit}, %from;
            """;

    private static final String LOAD = """
                setp.ge.u32 %p, ${distance}, %left;
                @!%p ld.global.${shape} ${data}, [%from+${offset}];
            """;

    private static final String STORE = """
                setp.ge.u32 %p, ${distance}, %left;
                @!%p st.global.${shape} [%to+${offset}], ${data};
            """;

    private static final int UNITS_OF_THREAD = 8;

    /** The number of units in a tile. */
    static final int TILE = UNITS_OF_THREAD * Ptx.THREADS;

    private CopyPtx() {}

    /** The largest size of a unit that divides a number. */
    static int unitOf(long number) {
        int unit = (int) Long.lowestOneBit(number | WIDEST_UNIT);
        return unit == Long.BYTES ? Integer.BYTES : unit;
    }

    static String text() {
        Ptx ptx = new Ptx()
                .set("name", NAME)
                .set("listBytes", MAX_ENTRIES * ENTRY_WORDS * Long.BYTES)
                .set("registers", UNITS_OF_THREAD * WIDEST_UNIT / Integer.BYTES)
                .set("tile", TILE)
                .add(START);
        for (int unit : new int[] {WIDEST_UNIT, Integer.BYTES, Short.BYTES, Byte.BYTES}) {
            ptx.set("unit", unit).add(START_OF_UNIT);
            // All loads come first, so that they are in flight together.
            access(ptx, unit, LOAD);
            access(ptx, unit, STORE);
            ptx.add("""
                        ret;
                    NOT_${unit}:
                    """);
        }
        return ptx.add("""
                    trap;
                }
                """).toString();
    }

    private static void access(Ptx ptx, int unit, String template) {
        int words = Math.ceilDiv(unit, Integer.BYTES);
        ptx.set("shape", Ptx.shape(words, unit / words));
        for (int i = 0; i < UNITS_OF_THREAD; i++) {
            ptx.set("data", Ptx.registers("%data", i * words, words))
                    .set("distance", i * Ptx.THREADS)
                    .set("offset", i * Ptx.THREADS * unit)
                    .add(template);
        }
    }
}
