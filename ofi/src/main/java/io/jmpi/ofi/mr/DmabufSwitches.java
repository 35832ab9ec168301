package io.jmpi.ofi.mr;

import io.jmpi.accelerator.Vendor;
import io.jmpi.ofi.abi.OfiException;
import java.util.EnumSet;
import java.util.Set;

/** Reads the variables {@code FI_HMEM_*_USE_DMABUF}. All default to on. */
public final class DmabufSwitches {
    private DmabufSwitches() {}

    /**
     * Returns the vendors whose variable is off.
     *
     * @throws OfiException if a value is neither on nor off
     */
    public static Set<Vendor> disabled() {
        Set<Vendor> disabled = EnumSet.noneOf(Vendor.class);
        for (Vendor vendor : Vendor.values()) {
            String name = vendor.dmabufVariable();
            if (FabricVariables.isOff(name)) {
                disabled.add(vendor);
            } else if (!FabricVariables.get(name).isEmpty() && !FabricVariables.isOn(name)) {
                throw new OfiException(name + "=" + FabricVariables.get(name)
                        + " is neither on nor off. Set it to 1, true, yes or on, or to 0, false, no or off");
            }
        }
        return disabled;
    }
}
