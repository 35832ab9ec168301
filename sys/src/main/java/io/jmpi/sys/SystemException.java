package io.jmpi.sys;

/**
 * The system or a transport cannot do what was asked. The message names the cause and, where there is one, the cure.
 */
public final class SystemException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public SystemException(String message) {
        super(message);
    }

    public SystemException(String message, Throwable cause) {
        super(message, cause);
    }
}
