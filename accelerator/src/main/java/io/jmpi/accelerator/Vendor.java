package io.jmpi.accelerator;

import java.util.Locale;

/** A family of accelerators with one driver, and the names that libfabric knows it by. */
public enum Vendor {
    CUDA("CUDA", 1, "FI_HMEM_CUDA"),
    ROCM("ROCm", 2, "FI_HMEM_ROCR"),
    LEVEL_ZERO("Level Zero", 3, "FI_HMEM_ZE"),
    NEURON("Neuron", 4, "FI_HMEM_NEURON"),
    SYNAPSE_AI("SynapseAI", 5, "FI_HMEM_SYNAPSEAI");

    private final String title;
    private final int iface;
    private final String ifaceName;

    Vendor(String title, int iface, String ifaceName) {
        this.title = title;
        this.iface = iface;
        this.ifaceName = ifaceName;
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
}
