package io.jmpi.runtime.coll;

/** Calls such as {@code dup} and {@code fence}, which count in the sequence of their communicator's collectives. */
public enum InternalCollective {
    DUP("dup"),
    SPLIT("split"),
    SPLIT_BY_HOST("splitByHost"),
    CREATE("create"),
    CARTESIAN("cartesian"),
    SUBGRID("subgrid"),
    CREATE_WINDOW("Window.create or allocate"),
    ALLOCATE_SHARED("Window.allocateShared"),
    CREATE_DYNAMIC("Window.createDynamic"),
    FENCE("fence"),
    CLOSE_WINDOW("close");

    private final String title;

    InternalCollective(String title) {
        this.title = title;
    }

    String describe(long window) {
        return this == FENCE || this == CLOSE_WINDOW ? title + " of window " + window : title;
    }
}
