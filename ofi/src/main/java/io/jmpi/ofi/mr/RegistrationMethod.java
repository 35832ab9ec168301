package io.jmpi.ofi.mr;

/** How a provider gets at a piece of memory. */
public enum RegistrationMethod {
    /** As ordinary host memory. */
    HOST("as host memory"),

    /** Through a dmabuf's file descriptor. */
    DMABUF("by dmabuf"),

    /** By its address, with the vendor's interface. */
    ADDRESS("by address"),

    /** Not at all: the caller copies it through host memory of its own. */
    STAGED("by staging through host memory");

    private final String phrase;

    RegistrationMethod(String phrase) {
        this.phrase = phrase;
    }

    /** For messages: {@code by dmabuf}. */
    public String phrase() {
        return phrase;
    }
}
