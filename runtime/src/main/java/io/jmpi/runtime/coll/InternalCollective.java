package io.jmpi.runtime.coll;

/** The calls that are collective without being collectives. They take their turn among their communicator's. */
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
