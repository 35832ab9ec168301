package io.jmpi.mtl;

/** How one side of a message has moved its payload, for statistics and reports. */
public enum TransferMethod {
    EAGER("with its envelope"),
    FRAGMENTS("copied through the channel"),
    DIRECT("copied directly"),
    REGISTERED("registered"),
    DMABUF("registered by dmabuf"),
    ADDRESS("registered by address"),
    IPC("device to device"),
    STAGED("staged through host memory");

    private final String description;

    TransferMethod(String description) {
        this.description = description;
    }

    public String description() {
        return description;
    }
}
