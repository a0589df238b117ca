"""Redaction: secrets are removed before anything is cut, stored or sent."""

from hardwon.privacy.redactor import Redactor

__all__ = ["Redactor"]
