package io.jmpi.ofi.mr;

import static io.jmpi.sys.NativeLibrary.LIBC;

import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Reads the variables {@code FI_HMEM_*_USE_DMABUF}, with the spellings that libfabric takes. All default to on. */
public final class DmabufSwitches {
    private static final Set<String> OFF = Set.of("0", "false", "no", "off");
    private static final Set<String> ON = Set.of("", "1", "true", "yes", "on");

    private DmabufSwitches() {}

    /** From the C library's environment, which is the one that libfabric sees. */
    public static Set<Vendor> disabled() {
        try (Arena arena = Arena.ofConfined()) {
            return disabled(name -> NativeMemory.getString(LIBC.callLong("getenv", Native.string(arena, name))));
        }
    }

    /**
     * Returns the vendors whose variable is off.
     *
     * @param environment gives the empty string for a variable that is not set
     * @throws OfiException if a value is neither on nor off
     */
    static Set<Vendor> disabled(UnaryOperator<String> environment) {
        Set<Vendor> disabled = EnumSet.noneOf(Vendor.class);
        for (Vendor vendor : Vendor.values()) {
            String value = environment.apply(vendor.dmabufVariable());
            String word = value.toLowerCase(Locale.ROOT);
            if (OFF.contains(word)) {
                disabled.add(vendor);
            } else if (!ON.contains(word)) {
                throw new OfiException(vendor.dmabufVariable() + "=" + value
                        + " is neither on nor off. Set it to 1, true, yes or on, or to 0, false, no or off");
            }
        }
        return disabled;
    }
}
