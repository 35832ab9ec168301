package io.jmpi.launcher.base;

/** A problem that the user can fix. It is shown as one line, with the cure and without a stack trace. */
public final class LaunchException extends RuntimeException {
    public static final int EXIT_CODE = 2;

    private static final long serialVersionUID = 1L;

    public LaunchException(String message) {
        super(message);
    }

    public LaunchException(String message, Throwable cause) {
        super(message, cause);
    }
}
