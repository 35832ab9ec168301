package io.jmpi.mtl;

/** The way that one side's share of a payload has taken. */
public enum TransferMethod {
    EAGER("with its envelope"),
    FRAGMENTS("copied through the channel"),
    DIRECT("copied directly"),
    REGISTERED("registered"),
    DMABUF("registered by dmabuf"),
    ADDRESS("registered by address"),
    IPC("device to device, by the shm provider"),
    STAGED("staged through host memory");

    private final String description;

    TransferMethod(String description) {
        this.description = description;
    }

    public static TransferMethod of(io.jmpi.ofi.mr.RegistrationMethod route) {
        return switch (route) {
            case HOST -> REGISTERED;
            case DMABUF -> DMABUF;
            case ADDRESS -> ADDRESS;
            case STAGED -> STAGED;
        };
    }

    public String description() {
        return description;
    }
}
