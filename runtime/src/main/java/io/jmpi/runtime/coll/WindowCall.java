package io.jmpi.runtime.coll;

/** The collective calls on windows. They take their turn among their communicator's other collectives. */
public enum WindowCall {
    CREATE("Window.create or allocate"),
    ALLOCATE_SHARED("Window.allocateShared"),
    CREATE_DYNAMIC("Window.createDynamic"),
    FENCE("fence"),
    CLOSE("close");

    private final String title;

    WindowCall(String title) {
        this.title = title;
    }

    String describe(long window) {
        return this == FENCE || this == CLOSE ? title + " of window " + window : title;
    }
}
