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

/** Reads the variables {@code FI_HMEM_*_USE_DMABUF}, with the spellings that libfabric takes. All default to on. */
public final class DmabufSwitches {
    private static final Set<String> OFF = Set.of("0", "false", "no", "off");
    private static final Set<String> ON = Set.of("", "1", "true", "yes", "on");

    private DmabufSwitches() {}

    /**
     * Returns the vendors whose variable is off in the C library's environment, which is the one that libfabric sees.
     *
     * @throws OfiException if a value is neither on nor off
     */
    public static Set<Vendor> disabled() {
        Set<Vendor> disabled = EnumSet.noneOf(Vendor.class);
        for (Vendor vendor : Vendor.values()) {
            String value;
            try (Arena arena = Arena.ofConfined()) {
                value = NativeMemory.getString(LIBC.callLong("getenv", Native.string(arena, vendor.dmabufVariable())));
            }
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
