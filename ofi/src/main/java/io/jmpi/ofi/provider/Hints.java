package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Abi;
import java.util.List;

/** What {@code fi_getinfo} is asked for, in libfabric's own bits. */
public record Hints(long capabilities, long order, long transmitFlags) {
    public static final long ATOMIC_ORDER =
            Abi.FI_ORDER_ATOMIC_RAR | Abi.FI_ORDER_ATOMIC_RAW | Abi.FI_ORDER_ATOMIC_WAR | Abi.FI_ORDER_ATOMIC_WAW;

    static final Hints MESSAGES = new Hints(Abi.FI_MSG | Abi.FI_TAGGED, Abi.FI_ORDER_SAS, 0);

    /** Best first. Atomics that the provider lacks are emulated above it. */
    static final List<Hints> FOR_RMA = List.of(rma(Abi.FI_ATOMIC, ATOMIC_ORDER), rma(Abi.FI_ATOMIC, 0), rma(0, 0));

    /** On top of what messages need, which keeps the stripped-down variants of a provider out. */
    private static Hints rma(long capabilities, long order) {
        return new Hints(
                MESSAGES.capabilities | Abi.FI_RMA | capabilities, MESSAGES.order | order, Abi.FI_DELIVERY_COMPLETE);
    }

    Hints withDeviceMemory() {
        return new Hints(capabilities | Abi.FI_HMEM, order, transmitFlags);
    }

    /** The rules of registration that we can follow. The provider keeps those that it needs. */
    int registrationModes() {
        int modes =
                Abi.FI_MR_LOCAL | Abi.FI_MR_VIRT_ADDR | Abi.FI_MR_ALLOCATED | Abi.FI_MR_PROV_KEY | Abi.FI_MR_ENDPOINT;
        return (capabilities & Abi.FI_HMEM) == 0 ? modes : modes | Abi.FI_MR_HMEM;
    }
}
