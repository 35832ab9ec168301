package io.jmpi.ofi.provider;

import io.jmpi.ofi.abi.Abi;
import io.jmpi.ofi.abi.Field;

/** One {@code fi_info}: a provider on one domain, with its limits. It is valid until its {@link FiInfoList} closes. */
public record FiInfo(long address) {
    /** The most bytes that an inject and a send take, and how many sends and receives may be pending. */
    public record Limits(int injectBytes, long messageBytes, int sends, int receives) {}

    /** The provider with the layers on top of it, such as {@code tcp;ofi_rxm}. */
    public String stack() {
        return Abi.FABRIC_ATTR_PROV_NAME.string(fabricAttributes());
    }

    /** The provider without its layers. */
    public String name() {
        String stack = stack();
        int layers = stack.indexOf(';');
        return layers < 0 ? stack : stack.substring(0, layers);
    }

    public boolean isUnderRxm() {
        return stack().endsWith(";ofi_rxm");
    }

    public Provider provider() {
        return new Provider(
                name(),
                Abi.FABRIC_ATTR_NAME.string(fabricAttributes()),
                Abi.DOMAIN_ATTR_NAME.string(Abi.INFO_DOMAIN_ATTR.get(address)));
    }

    public long fabricAttributes() {
        return Abi.INFO_FABRIC_ATTR.get(address);
    }

    public boolean hasTextAddresses() {
        return Abi.INFO_ADDR_FORMAT.get(address) == Abi.FI_ADDR_STR;
    }

    public boolean hasRegistrationMode(int mode) {
        return (Abi.DOMAIN_ATTR_MR_MODE.get(Abi.INFO_DOMAIN_ATTR.get(address)) & mode) != 0;
    }

    public boolean hasCapability(long capability) {
        return (Abi.INFO_CAPS.get(address) & capability) == capability;
    }

    public boolean hasOrder(long order) {
        return (Abi.TX_ATTR_MSG_ORDER.get(Abi.INFO_TX_ATTR.get(address)) & order) == order;
    }

    /** Makes plain sends complete as early as they can. A call that must await the delivery says so itself. */
    public void clearTransmitFlags() {
        Abi.TX_ATTR_OP_FLAGS.set(Abi.INFO_TX_ATTR.get(address), 0);
    }

    boolean isLinkDown() {
        long link = ofNic(Abi.NIC_LINK_ATTR);
        return link != 0 && Abi.LINK_ATTR_STATE.get(link) == Abi.FI_LINK_DOWN;
    }

    /** A number that orders NICs by their PCI addresses, or 0 if the provider does not tell. */
    long busPosition() {
        long bus = ofNic(Abi.NIC_BUS_ATTR);
        if (bus == 0 || Abi.BUS_ATTR_TYPE.get(bus) != Abi.FI_BUS_PCI) {
            return 0;
        }
        return Abi.BUS_ATTR_PCI_DOMAIN.get(bus) << 16
                | Abi.BUS_ATTR_PCI_BUS.get(bus) << 8
                | Abi.BUS_ATTR_PCI_DEVICE.get(bus);
    }

    private long ofNic(Field attributes) {
        long nic = Abi.INFO_NIC.get(address);
        return nic == 0 ? 0 : attributes.get(nic);
    }

    public int keyBytes() {
        return asInt(Abi.DOMAIN_ATTR_MR_KEY_SIZE.get(Abi.INFO_DOMAIN_ATTR.get(address)));
    }

    public Limits limits() {
        long transmit = Abi.INFO_TX_ATTR.get(address);
        return new Limits(
                asInt(Abi.TX_ATTR_INJECT_SIZE.get(transmit)),
                asLong(Abi.EP_ATTR_MAX_MSG_SIZE.get(Abi.INFO_EP_ATTR.get(address))),
                asInt(Abi.TX_ATTR_SIZE.get(transmit)),
                asInt(Abi.RX_ATTR_SIZE.get(Abi.INFO_RX_ATTR.get(address))));
    }

    /** Providers write "no limit" as the largest {@code size_t}, which Java reads as negative. */
    private static long asLong(long size) {
        return size < 0 ? Long.MAX_VALUE : size;
    }

    private static int asInt(long size) {
        return Math.clamp(asLong(size), 0, Integer.MAX_VALUE);
    }
}
