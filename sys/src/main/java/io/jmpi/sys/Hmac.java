package io.jmpi.sys;

/** The former name of {@link Secret}, until its last users have moved over. */
public final class Hmac extends Secret {
    public Hmac(byte[] key) {
        super(key);
    }
}
