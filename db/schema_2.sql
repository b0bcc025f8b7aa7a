-- A vendor's library that beat the winner in its final round; null if none did.
ALTER TABLE winners ADD COLUMN library TEXT;
ALTER TABLE winners ADD COLUMN library_seconds REAL;
ALTER TABLE winners ADD COLUMN library_spread REAL;
