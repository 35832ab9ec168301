package io.jmpi.ofi;

/** How a provider gets at a piece of memory. */
public enum Route {
    /** As ordinary host memory. */
    HOST("as host memory"),

    /** Through a dmabuf's file descriptor. */
    DMABUF("by dmabuf"),

    /** By its address, with the vendor's interface. */
    ADDRESS("by address"),

    /** Not at all: the caller copies it through host memory of its own. */
    STAGED("by staging through host memory");

    private final String phrase;

    Route(String phrase) {
        this.phrase = phrase;
    }

    /** For messages: {@code by dmabuf}. */
    public String phrase() {
        return phrase;
    }
}
