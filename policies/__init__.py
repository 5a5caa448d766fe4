"""The shipped NCL policies, one a file, written on the public interface."""
