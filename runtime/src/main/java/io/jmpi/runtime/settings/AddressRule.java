package io.jmpi.runtime.settings;

import java.net.InetAddress;

/** Which of a host's addresses the user wants, in a form that can be the same for all hosts. */
public sealed interface AddressRule {
    boolean matches(String interfaceName, InetAddress address);

    /** Takes an interface's name, an IP address or a subnet. It looks nothing up. */
    static AddressRule parse(String text) {
        if (text.matches("[\\p{Graph}&&[^/,]]{1,15}") && !text.matches("[\\d.]+|.*:.*:.*")) {
            return new Named(text);
        }
        String[] parts = text.split("/", 2);
        InetAddress base = literal(parts[0]);
        int bits = Byte.SIZE * base.getAddress().length;
        if (parts.length == 1) {
            return new Subnet(base, bits);
        }
        if (!parts[1].matches("\\d{1,3}") || Integer.parseInt(parts[1]) > bits) {
            throw new IllegalArgumentException("give a prefix length from 0 to " + bits + " after the slash");
        }
        return new Subnet(base, Integer.parseInt(parts[1]));
    }

    /** The JDK would also take 10.1 for 10.0.0.1, which is more likely a subnet that was cut short. */
    private static InetAddress literal(String text) {
        String expected = "give an interface such as eth0, an IP address, or a subnet such as 10.1.0.0/16";
        if (!text.matches("(\\d+\\.){3}\\d+|.*:.*")) {
            throw new IllegalArgumentException(expected);
        }
        try {
            return InetAddress.ofLiteral(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    /** Any address of one interface. */
    record Named(String name) implements AddressRule {
        @Override
        public boolean matches(String interfaceName, InetAddress address) {
            return name.equals(interfaceName);
        }
    }

    /** Any address that starts with the same bits. */
    record Subnet(InetAddress base, int prefixBits) implements AddressRule {
        @Override
        public boolean matches(String interfaceName, InetAddress address) {
            byte[] wanted = base.getAddress();
            byte[] given = address.getAddress();
            boolean same = wanted.length == given.length;
            for (int bit = 0; same && bit < prefixBits; bit++) {
                same = ((wanted[bit / Byte.SIZE] ^ given[bit / Byte.SIZE]) & (0x80 >> (bit % Byte.SIZE))) == 0;
            }
            return same;
        }
    }
}
