package io.jmpi.accelerator;

import java.util.List;
import java.util.Locale;

/** A family of accelerators with one driver: its names in libfabric, and how its library is recognised. */
public enum Vendor {
    CUDA("CUDA", 1, "FI_HMEM_CUDA", "cuPointerGetAttributes", "libcuda.so.1"),
    ROCM(
            "ROCm",
            2,
            "FI_HMEM_ROCR",
            "hipPointerGetAttributes",
            "libamdhip64.so libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5"),
    LEVEL_ZERO("Level Zero", 3, "FI_HMEM_ZE", "zeMemGetAllocProperties", "libze_loader.so.1"),
    NEURON("Neuron", 4, "FI_HMEM_NEURON", "nrt_get_total_nc_count", "libnrt.so.1"),
    SYNAPSE_AI("SynapseAI", 5, "FI_HMEM_SYNAPSEAI", "synDeviceGetCount", "libSynapse.so");

    private final String title;
    private final int iface;
    private final String ifaceName;
    private final String typicalFunction;
    private final String libraries;

    Vendor(String title, int iface, String ifaceName, String typicalFunction, String libraries) {
        this.title = title;
        this.iface = iface;
        this.ifaceName = ifaceName;
        this.typicalFunction = typicalFunction;
        this.libraries = libraries;
    }

    /** The name in messages, as the vendor spells it. */
    public String title() {
        return title;
    }

    /** The name in settings and on command lines, such as {@code level-zero}. */
    public String keyword() {
        return title.toLowerCase(Locale.ROOT).replace(' ', '-');
    }

    /** The value of {@code enum fi_hmem_iface}. */
    public int iface() {
        return iface;
    }

    public String ifaceName() {
        return ifaceName;
    }

    /** The variable by which libfabric's users turn dmabuf registration off for this vendor. */
    public String dmabufVariable() {
        return ifaceName + "_USE_DMABUF";
    }

    /** The file names of the driver's library, the usual one first. */
    public List<String> libraryNames() {
        return List.of(libraries.split(" "));
    }

    /** A function that the driver's library defines, and no other does. */
    public String typicalFunction() {
        return typicalFunction;
    }
}
