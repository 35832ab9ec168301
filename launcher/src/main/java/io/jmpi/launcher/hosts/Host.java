package io.jmpi.launcher.hosts;

import java.net.Inet6Address;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A host as the user named it. Neither part can begin with a dash or hold a character that a shell would act on, so
 * they are safe as arguments of a remote shell.
 *
 * @param user whom to log in as, or null for the remote shell's default
 */
public record Host(String name, @Nullable String user) {
    public static final Host LOCALHOST = new Host("localhost", null);

    /** Throws {@link IllegalArgumentException} with the cause and the cure. */
    public Host {
        if (!HostNames.PLAIN.matcher(name).matches() && !isIpv6(name)) {
            throw new IllegalArgumentException(
                    HostNames.quote(name) + " is no host name or address; a name has letters,"
                            + " digits, dots, dashes and underscores, and starts with neither a dot nor a dash");
        }
        if (user != null && !HostNames.USER.matcher(user).matches()) {
            throw new IllegalArgumentException(HostNames.quote(user) + " is no user name; write USER@HOST");
        }
    }

    /** Whether ranks can be started here without a remote shell. */
    public boolean isLocal() {
        return (user == null || user.equals(System.getProperty("user.name"))) && ThisHost.isCalled(name);
    }

    /** As ssh takes it. */
    public String login() {
        return user == null ? name : user + "@" + name;
    }

    @Override
    public String toString() {
        return name;
    }

    /** Equal for two spellings of one name. */
    String key() {
        return isIpv6(name) ? Inet6Address.ofLiteral(name).getHostAddress() : name.toLowerCase(Locale.ROOT);
    }

    static boolean isIpv6(String text) {
        try {
            return text.contains(":") && HostNames.IPV6.matcher(text).matches() && Inet6Address.ofLiteral(text) != null;
        } catch (IllegalArgumentException notOne) {
            return false;
        }
    }
}
