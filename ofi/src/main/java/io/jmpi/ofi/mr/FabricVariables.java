package io.jmpi.ofi.mr;

import static io.jmpi.sys.NativeLibrary.LIBC;

import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.util.Locale;
import java.util.Set;

/** Reads the C library's environment, which is the one that libfabric sees, with the spellings that libfabric takes. */
final class FabricVariables {
    private static final Set<String> OFF = Set.of("0", "false", "no", "off");
    private static final Set<String> ON = Set.of("1", "true", "yes", "on");

    private FabricVariables() {}

    /** Empty if the variable is not set. */
    static String get(String name) {
        try (Arena arena = Arena.ofConfined()) {
            return NativeMemory.getString(LIBC.callLong("getenv", Native.string(arena, name)));
        }
    }

    static boolean isOn(String name) {
        return ON.contains(get(name).toLowerCase(Locale.ROOT));
    }

    static boolean isOff(String name) {
        return OFF.contains(get(name).toLowerCase(Locale.ROOT));
    }
}
